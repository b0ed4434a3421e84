package dev.dredge;

import java.util.concurrent.CompletableFuture;

/** The two things that the client needs from Fluss. */
interface Transport {
    /** Asks a random server for a database, and gives that database's comment. */
    CompletableFuture<String> getDatabaseComment(String databaseName);

    /** Learns again which servers there are, if it can. */
    void refreshServers();
}
