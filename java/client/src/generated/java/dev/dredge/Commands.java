// Generated from native/control/src/api by ./dev generate. Do not edit.
package dev.dredge;

import java.util.Map;

/** The requests that a server takes. A null argument is left out. */
final class Commands {
    private Commands() {}

    static Map<String, Object> compact(String token, String mode, String database, String table, String partition, String options) {
        return Wire.command("compact", "token", token, "mode", mode, "database", database, "table", table, "partition", partition, "options", options);
    }

    static Map<String, Object> inspect(String token, String mode, String database, String table, String partition, String options) {
        return Wire.command("inspect", "token", token, "mode", mode, "database", database, "table", table, "partition", partition, "options", options);
    }

    static Map<String, Object> servers() {
        return Wire.command("servers");
    }

    static Map<String, Object> list() {
        return Wire.command("list");
    }

    static Map<String, Object> get(String id) {
        return Wire.command("get", "id", id);
    }

    static Map<String, Object> buckets(String id, Long offset) {
        return Wire.command("buckets", "id", id, "offset", offset);
    }

    static Map<String, Object> report(String id, Long offset, Object totals) {
        return Wire.command("report", "id", id, "offset", offset, "totals", totals);
    }

    static Map<String, Object> cancel(String id, Boolean abandon) {
        return Wire.command("cancel", "id", id, "abandon", abandon);
    }

    static Map<String, Object> pause(String id) {
        return Wire.command("pause", "id", id);
    }

    static Map<String, Object> resume(String id) {
        return Wire.command("resume", "id", id);
    }

    static Map<String, Object> set(String id, String options) {
        return Wire.command("set", "id", id, "options", options);
    }

    static Map<String, Object> schedule(String name, String mode, String database, String table, String partition, String options) {
        return Wire.command("schedule", "name", name, "mode", mode, "database", database, "table", table, "partition", partition, "options", options);
    }

    static Map<String, Object> schedules() {
        return Wire.command("schedules");
    }

    static Map<String, Object> dropSchedule(String name) {
        return Wire.command("drop_schedule", "name", name);
    }

    static Map<String, Object> overview() {
        return Wire.command("overview");
    }
}
