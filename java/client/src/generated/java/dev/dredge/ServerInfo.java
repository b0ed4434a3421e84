// Generated from native/control/src/api by ./dev generate. Do not edit.
package dev.dredge;

import java.util.Optional;

/** One Fluss server, and whether Dredge can work on it. */
public final class ServerInfo {
    private final Fields fields;

    ServerInfo(Fields fields) {
        this.fields = fields;
    }

    /** COORDINATOR or TABLET_SERVER. */
    public String getServerType() {
        return fields.text("server_type").orElseThrow(Fields.missing("server_type"));
    }

    /** A TabletServer's id. Absent for the coordinator. */
    public Optional<Integer> getServerId() {
        return fields.number("server_id").map(Long::intValue);
    }

    /** The host and port of its internal listener. */
    public String getAddress() {
        return fields.text("address").orElseThrow(Fields.missing("address"));
    }

    /** READY, MISSING or DISABLED. */
    public String getStatus() {
        return fields.text("server_status").orElseThrow(Fields.missing("server_status"));
    }

    /** Why it is not ready. */
    public Optional<String> getReason() {
        return fields.text("reason");
    }

    /** The version of Dredge there. Absent if Dredge is missing or could not start. */
    public Optional<String> getDredgeVersion() {
        return fields.text("dredge_version");
    }

    /** Equal on TabletServers whose layout is equal. */
    public Optional<String> getLayoutFingerprint() {
        return fields.text("layout_fingerprint");
    }

    /** How a TabletServer's RocksDB writes files: Bloom filter, compression and dynamic levels. The index, the format version and the compaction style follow, where they differ from Fluss 0.9.1's defaults. */
    public Optional<String> getLayout() {
        return fields.text("layout");
    }

    /** What the server understands. A higher revision knows all that a lower one does. */
    public Optional<Integer> getProtocolRevision() {
        return fields.number("protocol_revision").map(Long::intValue);
    }

    /** Whether the status is READY. */
    public boolean isReady() {
        return getStatus().equals("READY");
    }

    @Override
    public String toString() {
        return fields.toString();
    }
}
