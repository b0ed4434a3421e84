/**
 * The {@code fluss-dredge} catalog. Its interface is SQL: classes here are public only because
 * Flink finds and calls them by reflection.
 */
package dev.dredge.flink;
