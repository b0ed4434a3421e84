package dev.dredge.harness;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** Builds the command line of a child JVM. */
final class Jvm {
    static final String JAVA = Path.of(System.getProperty("java.home"), "bin", "java").toString();

    /**
     * Several JVMs share a small machine and live for seconds: start-up matters, peak speed not.
     */
    private static final List<String> FLAGS =
            List.of(
                    "-XX:TieredStopAtLevel=1",
                    "-XX:+UseSerialGC",
                    "-XX:-UsePerfData",
                    "-Xms128m",
                    "-Xmx1g",
                    "--add-opens=java.base/java.nio=ALL-UNNAMED",
                    "--add-opens=java.base/java.util=ALL-UNNAMED",
                    "--add-opens=java.base/java.lang=ALL-UNNAMED",
                    "-Dlog4j2.disable.jmx=true",
                    // A shutdown's last lines are often the ones that a test looks for.
                    "-Dlog4j.shutdownHookEnabled=false");

    private Jvm() {}

    static List<String> command(
            List<String> flags, String classPath, String mainClass, String... arguments) {
        List<String> command = new ArrayList<>();
        command.add(JAVA);
        command.addAll(FLAGS);
        command.addAll(flags);
        command.addAll(List.of("-cp", classPath, Tether.class.getName()));
        command.addAll(List.of(Long.toString(ProcessHandle.current().pid()), mainClass));
        command.addAll(List.of(arguments));
        return command;
    }

    /**
     * Ctrl-C then reaches only the owner, which decides what stops. The process id stays the same.
     */
    static List<String> awayFromTerminal(List<String> command) {
        List<String> detached = new ArrayList<>(List.of("setsid"));
        detached.addAll(command);
        return detached;
    }
}
