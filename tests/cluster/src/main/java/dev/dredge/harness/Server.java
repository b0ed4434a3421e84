package dev.dredge.harness;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;

/** One process of a local cluster. It can be stopped or killed, and started again on its data. */
public abstract class Server {
    private final String name;
    private final Path folder;
    private final Path logFile;
    private final List<String> jvmFlags = new ArrayList<>();
    private final Map<String, String> environment = new HashMap<>();
    private int port = Loopback.freePort();
    private int logStart;
    private volatile Process process;

    Server(String name, WorkFolder work) throws IOException {
        this.name = name;
        this.folder = work.dataFolder(name);
        this.logFile = work.logFile(name);
        jvmFlags.add("-Ddredge.log-level=INFO");
        // A killed JVM leaves its unpacked libraries behind.
        jvmFlags.add("-Djava.io.tmpdir=" + Files.createDirectory(folder.resolve("tmp")));
    }

    /** Writes the configuration file and gives the command line. */
    abstract List<String> prepare(List<String> flags) throws IOException;

    boolean isReady() throws IOException {
        return Loopback.isListening(port);
    }

    /** Holds the process's configuration and data. */
    public Path folder() {
        return folder;
    }

    public String address() {
        return Loopback.HOST + ":" + port;
    }

    int port() {
        return port;
    }

    /** Takes effect at the next start, as when a container comes back at another address. */
    public void moveToAnotherPort() {
        port = Loopback.freePort();
    }

    /** Takes effect at the next start. */
    public void addJvmFlag(String flag) {
        jvmFlags.add(flag);
    }

    /** Takes effect at the next start. */
    public void setEnvironment(String name, String value) {
        environment.put(name, value);
    }

    public void start() throws Exception {
        launch();
        awaitReady();
    }

    void launch() throws IOException {
        if (isAlive()) {
            throw new IllegalStateException(name + " is already running.");
        }
        logStart = Files.exists(logFile) ? Math.toIntExact(Files.size(logFile)) : 0;
        ProcessBuilder builder =
                new ProcessBuilder(Jvm.awayFromTerminal(prepare(jvmFlags)))
                        .directory(logFile.getParent().toFile())
                        .redirectErrorStream(true)
                        .redirectOutput(ProcessBuilder.Redirect.appendTo(logFile.toFile()));
        builder.environment().putAll(environment);
        process = builder.start();
    }

    void awaitReady() throws Exception {
        Wait.until(
                name + " is ready (see " + logFile + ")",
                () -> {
                    if (!isAlive()) {
                        throw new IllegalStateException(name + " has exited. See " + logFile);
                    }
                    return isReady();
                });
    }

    /** Shuts down in order, as on SIGTERM. */
    public void stop() throws InterruptedException {
        process.destroy();
        if (!process.waitFor(Wait.LIMIT.toSeconds(), TimeUnit.SECONDS)) {
            kill();
            throw new IllegalStateException(name + " did not shut down. See " + logFile);
        }
    }

    /** As {@code kill -9}. Does nothing to a process that is not running. */
    public void kill() {
        if (process != null) {
            process.destroyForcibly().onExit().join();
        }
    }

    public void restart() throws Exception {
        stop();
        start();
    }

    public boolean isAlive() {
        return process != null && process.isAlive();
    }

    public int exitCode() {
        return process.exitValue();
    }

    public long pid() {
        return process.pid();
    }

    /** What the process has logged since its latest start. */
    public String log() throws IOException {
        byte[] all = Files.readAllBytes(logFile);
        return new String(all, logStart, all.length - logStart, UTF_8);
    }

    @Override
    public String toString() {
        return name;
    }
}
