package dev.dredge.internal;

/** One column family of an open RocksJava database, whatever package RocksJava is in. */
public interface Database extends Host {
    /** Makes a running step return soon. The database can then only be closed. */
    void abortForClose();
}
