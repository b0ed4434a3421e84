/** The bridge to Dredge's native library. Not API: anything here can change in any release. */
package dev.dredge.internal;
