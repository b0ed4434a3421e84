package dev.dredge.offline;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.gson.JsonElement;
import com.google.gson.JsonObject;
import com.google.gson.JsonParser;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;

/** One finished run of dist/dredge. */
final class Command {
    /** The exit code after SIGKILL. */
    static final int KILLED = 137;

    static final Path PROGRAM = Path.of("../../dist/dredge").toAbsolutePath();

    final int exit;
    final String out;
    final String err;

    private Command(Path program, Map<String, String> environment, Object... arguments)
            throws Exception {
        List<String> words = new ArrayList<>(List.of(program.toString()));
        addWords(List.of(arguments), words);
        Path errors = Files.createTempFile("dredge", ".err");
        ProcessBuilder builder = new ProcessBuilder(words).redirectError(errors.toFile());
        builder.environment().putAll(environment);
        Process process = builder.start();
        // JUnit's timeout cannot interrupt a read.
        CompletableFuture.delayedExecutor(2, TimeUnit.MINUTES)
                .execute(process.toHandle()::destroyForcibly);
        try {
            out = new String(process.getInputStream().readAllBytes(), UTF_8);
            exit = process.waitFor();
            err = Files.readString(errors);
        } finally {
            process.destroyForcibly();
            Files.delete(errors);
        }
    }

    private static void addWords(Object argument, List<String> words) {
        if (argument instanceof List) {
            ((List<?>) argument).forEach(part -> addWords(part, words));
        } else {
            words.add(argument.toString());
        }
    }

    /** An argument may be a list of arguments. */
    static Command dredge(Object... arguments) throws Exception {
        return run(PROGRAM, arguments);
    }

    static Command run(Path program, Object... arguments) throws Exception {
        return new Command(program, Map.of(), arguments);
    }

    /** Compacts, verifies, and must succeed. */
    static Command compact(Path folder, Object... flags) throws Exception {
        return dredge("compact", folder, "--json", "--verify", List.of(flags)).exits(0);
    }

    /** See faults.c. */
    static Command withFault(String fault, long atCall, Object... arguments) throws Exception {
        return withFault(PROGRAM, fault, atCall, arguments);
    }

    static Command withFault(Path program, String fault, long atCall, Object... arguments)
            throws Exception {
        Map<String, String> environment =
                Map.of(
                        "LD_PRELOAD", Faults.LIBRARY.toString(),
                        "FAULT", fault,
                        "FAULT_AT", Long.toString(atCall),
                        "FAULT_COUNT", Faults.COUNT.toString());
        return new Command(program, environment, arguments);
    }

    /** Runs to the end, and counts the points at which a fault could have struck. */
    static long faultPoints(Object... arguments) throws Exception {
        return faultPointsOf(PROGRAM, arguments);
    }

    static long faultPointsOf(Path program, Object... arguments) throws Exception {
        withFault(program, "none", 0, arguments).exits(0);
        return Long.parseLong(Files.readString(Faults.COUNT));
    }

    Command exits(int code) {
        assertThat(exit).as(toString()).isEqualTo(code);
        return this;
    }

    JsonObject json() {
        return JsonParser.parseString(out).getAsJsonObject();
    }

    /** A value in the JSON of the first database, by a path such as {@code total.after.files}. */
    JsonElement get(String path) {
        return at("databases.0." + path);
    }

    JsonElement at(String path) {
        JsonElement element = json();
        for (String step : path.split("\\.")) {
            assertThat(element).as("%s in %s", path, this).isNotNull();
            element =
                    element.isJsonArray()
                            ? element.getAsJsonArray().get(Integer.parseInt(step))
                            : element.getAsJsonObject().get(step);
        }
        return element;
    }

    long number(String path) {
        return get(path).getAsLong();
    }

    List<String> noteCodes() {
        List<String> codes = new ArrayList<>();
        for (JsonElement note : get("notes").getAsJsonArray()) {
            codes.add(note.getAsJsonObject().get("code").getAsString());
        }
        return codes;
    }

    @Override
    public String toString() {
        return "exit " + exit + "\n" + out + err;
    }

    private static final class Faults {
        // Two JVMs run the tests.
        static final String NAME = "target/faults." + System.getProperty("fork");
        static final Path LIBRARY = Path.of(NAME + ".so").toAbsolutePath();
        static final Path COUNT = Path.of(NAME + ".count").toAbsolutePath();

        static {
            String source = "src/test/c/faults.c";
            List<String> compile =
                    List.of("cc", "-Wall", "-Werror", "-shared", "-fPIC", source, "-o" + LIBRARY);
            try {
                Process compiler = new ProcessBuilder(compile).redirectErrorStream(true).start();
                String messages = new String(compiler.getInputStream().readAllBytes(), UTF_8);
                assertThat(compiler.waitFor()).as(messages).isZero();
            } catch (IOException | InterruptedException e) {
                throw new IllegalStateException(e);
            }
        }
    }
}
