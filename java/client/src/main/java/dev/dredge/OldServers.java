package dev.dredge;

import java.util.List;
import java.util.Optional;
import java.util.stream.Collectors;

/**
 * Dredge 0.1.0 takes a later feature for a typing error, and cannot say that an upgrade would help.
 * So the client says it.
 */
final class OldServers {
    private OldServers() {}

    /** Later servers give their revision with each error. */
    static boolean mayExplain(Fields reply, CompactionException refusal) {
        return reply.number("revision").isEmpty()
                && List.of("INVALID_ARGUMENT", "SCOPE_NOT_FOUND").contains(refusal.getCode());
    }

    static CompactionException explain(CompactionException refusal, List<ServerInfo> servers) {
        String old =
                servers.stream()
                        .filter(server -> server.getDredgeVersion().equals(Optional.of("0.1.0")))
                        .map(server -> server.getServerId().map(id -> "server " + id))
                        .map(name -> name.orElse("the coordinator"))
                        .collect(Collectors.joining(", "));
        return old.isEmpty()
                ? refusal
                : refusal.withAdvice(
                        "Erasing, selectors, schedules and the status page need a newer Dredge on "
                                + old
                                + ".");
    }
}
