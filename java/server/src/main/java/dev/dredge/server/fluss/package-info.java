/** All that reaches into Fluss's private parts. Not API. */
package dev.dredge.server.fluss;
