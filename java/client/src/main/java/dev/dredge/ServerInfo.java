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
        return fields.requiredText("server_type");
    }

    /** Empty for the coordinator. */
    public Optional<Integer> getServerId() {
        return fields.number("server_id").map(Long::intValue);
    }

    /** The host and port of its internal listener. */
    public String getAddress() {
        return fields.requiredText("address");
    }

    /** READY, MISSING or DISABLED. */
    public String getStatus() {
        return fields.requiredText("server_status");
    }

    public boolean isReady() {
        return getStatus().equals("READY");
    }

    /** Why it is not ready. */
    public Optional<String> getReason() {
        return fields.text("reason");
    }

    public Optional<String> getDredgeVersion() {
        return fields.text("dredge_version");
    }

    /** Equal on TabletServers whose {@link #getLayout layout} is equal. */
    public Optional<String> getLayoutFingerprint() {
        return fields.text("layout_fingerprint");
    }

    /** The settings that decide how the server writes its files. */
    public Optional<String> getLayout() {
        return fields.text("layout");
    }

    /** What the server understands. A higher revision knows all that a lower one does. */
    public Optional<Integer> getProtocolRevision() {
        return fields.number("protocol_revision").map(Long::intValue);
    }

    @Override
    public String toString() {
        return fields.toString();
    }
}
