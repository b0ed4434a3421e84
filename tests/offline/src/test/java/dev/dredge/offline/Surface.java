package dev.dredge.offline;

import static dev.dredge.offline.Command.run;

import com.google.gson.JsonElement;
import com.google.gson.JsonPrimitive;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** What a script can rely on in one dredge command: flags, exit codes and JSON fields. */
final class Surface {
    private final Path program;
    private final Set<String> lines = new TreeSet<>();

    private Surface(Path program) {
        this.program = program;
    }

    static List<String> released() throws Exception {
        return Files.readAllLines(Path.of("../contract/released/command.txt"));
    }

    /** A line for each, as {@link #released} has them. */
    static Set<String> of(Path program, Path folder) throws Exception {
        Surface surface = new Surface(program);
        surface.addHelp(List.of());
        surface.addRuns(folder);
        return surface.lines;
    }

    private void addHelp(List<String> command) throws Exception {
        String help = run(program, command, "--help").exits(0).out;
        String name = String.join(" ", command);
        for (MatchResult flag : found("(?m)^ +(?:(-\\w), )?(--[\\w-]+)( <)?", help)) {
            String value = flag.group(3) == null ? "" : " VALUE";
            Stream.of(flag.group(1), flag.group(2))
                    .filter(spelling -> spelling != null)
                    .forEach(spelling -> add("flag", name, spelling + value));
        }
        if (command.isEmpty()) {
            found("(?m)^ +(\\d+)  (.*)", help)
                    .forEach(code -> add("exit", code.group(1), code.group(2)));
        }
        for (MatchResult list : found("(?s)Commands:\n(.*?)\n\n", help)) {
            for (MatchResult word : found("(?m)^  (?!help)(\\w+)", list.group(1))) {
                addHelp(List.of((name + " " + word.group(1)).strip().split(" ")));
            }
        }
    }

    private void addRuns(Path folder) throws Exception {
        Owner owner = new Owner(folder.resolve("db")).filled().open();
        Path first = owner.checkpoint(folder.resolve("first")).folder;
        owner.main().put(1, 3000, 100).flush();
        Path second = owner.checkpoint(folder.resolve("second")).folder;
        addRun("compact in-use", "compact", owner.folder);
        owner.close();
        Path damaged = Tree.copy(owner.folder, folder.resolve("damaged"));
        Files.write(Tree.last(damaged, ".*sst"), new byte[100]);

        addRun("usage", "compact", "--no-such-flag");
        addRun("inspect", "inspect", owner.folder);
        addRun("inspect no-database", "inspect", folder);
        addRun("compact dry-run", "compact", owner.folder, "--dry-run");
        addRun("compact damaged", "compact", damaged);
        addRun("compact output", "compact", owner.folder, "--output", folder.resolve("copy"));
        addRun("compact", "compact", owner.folder, "--verify");
        addRun("defrag", "defrag", first, second, "--output", folder.resolve("small"));
        addRun("defrag wrong-order", "defrag", second, first, "--output", folder.resolve("other"));
    }

    private void addRun(String name, Object... arguments) throws Exception {
        Command run = run(program, List.of(arguments), "--json");
        add("exit", Integer.toString(run.exit), "from " + name);
        addFields(name, "", run.json());
    }

    private void addFields(String name, String path, JsonElement json) {
        if (json.isJsonObject()) {
            json.getAsJsonObject()
                    .asMap()
                    .forEach((field, value) -> addFields(name, path + "." + field, value));
        } else if (json.isJsonArray()) {
            json.getAsJsonArray().forEach(item -> addFields(name, path + "[]", item));
        } else if (json.isJsonPrimitive()) {
            JsonPrimitive value = json.getAsJsonPrimitive();
            String type = value.isNumber() ? "number" : value.isBoolean() ? "boolean" : "string";
            add("json", name, path + " " + type);
        }
    }

    private void add(String kind, String subject, String fact) {
        lines.add((kind + " " + subject).strip() + ": " + fact);
    }

    private static List<MatchResult> found(String pattern, String text) {
        return Pattern.compile(pattern).matcher(text).results().collect(Collectors.toList());
    }
}
