/** The plug-in that runs Dredge inside a Fluss server. Not API. */
package dev.dredge.server;
