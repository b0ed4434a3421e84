package dev.dredge.faults;

import static java.nio.file.StandardCopyOption.ATOMIC_MOVE;

import dev.dredge.faults.agent.FaultAgent;
import dev.dredge.faults.agent.Hooks;
import dev.dredge.faults.agent.Point;
import dev.dredge.harness.FlussServer;
import dev.dredge.harness.Wait;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.UUID;
import java.util.jar.Attributes;
import java.util.jar.JarOutputStream;
import java.util.jar.Manifest;
import java.util.stream.Collectors;
import javassist.ClassPool;

/** The test's end of one server's {@link FaultAgent}. Orders and the trace outlive a restart. */
public final class Faults {
    private final Path folder;

    /** Installs the agent, from the server's next start. */
    public Faults(FlussServer server) throws IOException {
        folder = Files.createDirectory(server.folder().resolve("faults"));
        Manifest manifest = new Manifest();
        Attributes attributes = manifest.getMainAttributes();
        attributes.put(Attributes.Name.MANIFEST_VERSION, "1.0");
        attributes.putValue("Premain-Class", FaultAgent.class.getName());
        attributes.putValue("Class-Path", origin(FaultAgent.class) + " " + origin(ClassPool.class));
        Path jar = folder.resolve("agent.jar");
        new JarOutputStream(Files.newOutputStream(jar), manifest).close();
        server.addJvmFlag("-javaagent:" + jar + "=" + folder);
        reset();
    }

    private static String origin(Class<?> type) {
        return type.getProtectionDomain().getCodeSource().getLocation().toString();
    }

    /** Stops the next {@code count} threads that reach the point, until {@link #release}. */
    public void hold(Point point, int count) throws IOException {
        order(point.name(), "hold " + count + " " + UUID.randomUUID());
    }

    public void holdAll(Point point) throws IOException {
        hold(point, Integer.MAX_VALUE);
    }

    /** Makes the code throw at the point, until {@link #release}. */
    void fail(Point point) throws IOException {
        order(point.name(), "fail");
    }

    /** Makes the code throw a LinkageError at the point, until {@link #release}. */
    void unlink(Point point) throws IOException {
        order(point.name(), Hooks.UNLINK);
    }

    /** From the next RECLAIM of a bucket until {@link #release}, as a long scan would. */
    void pinRows() throws IOException {
        order(Point.INSPECTION_BEGINS.name(), Hooks.PIN);
    }

    public void release() throws IOException {
        for (Point point : Point.values()) {
            Files.deleteIfExists(folder.resolve(point.name()));
        }
    }

    /** Releases everything, and forgets the trace. */
    public void reset() throws IOException {
        release();
        Files.writeString(folder.resolve(Hooks.TRACE), "");
    }

    /** With none, RocksDB still flushes, and files pile up in L0. */
    void setCompactionThreads(int count) throws Exception {
        order(Hooks.COMPACTION_THREADS, Integer.toString(count));
        Wait.until(
                "the server has taken the order",
                () -> !Files.exists(folder.resolve(Hooks.COMPACTION_THREADS)));
    }

    /** Gives the number of the bucket that was held first. */
    public int awaitHeld(Point point) throws Exception {
        return awaitHeld(point, 1).get(0).bucket();
    }

    public List<Event> awaitHeld(Point point, int count) throws Exception {
        return Wait.until(
                count + " are held at " + point,
                () -> trace(point).stream().filter(e -> e.isHeld).collect(Collectors.toList()),
                held -> held.size() >= count);
    }

    public List<Event> trace(Point point) throws IOException {
        return trace().stream().filter(event -> event.point == point).collect(Collectors.toList());
    }

    public List<Event> trace() throws IOException {
        String text = Files.readString(folder.resolve(Hooks.TRACE));
        String wholeLines = text.substring(0, text.lastIndexOf('\n') + 1);
        return wholeLines.lines().map(Event::new).collect(Collectors.toList());
    }

    private void order(String name, String text) throws IOException {
        Path draft = Files.writeString(folder.resolve("draft"), text);
        Files.move(draft, folder.resolve(name), ATOMIC_MOVE);
    }

    /** A thread has reached a point. */
    public static final class Event {
        public final Point point;
        public final long nanoTime;
        final boolean isHeld;

        /** The bucket's folder on this server: {@code TABLE-ID/[PARTITION/]kv-BUCKET}. */
        final Path folder;

        private Event(String line) {
            String[] words = line.split(" ", 4);
            point = Point.valueOf(words[0]);
            isHeld = Boolean.parseBoolean(words[1]);
            nanoTime = Long.parseLong(words[2]);
            folder = Path.of(words[3]);
        }

        int bucket() {
            return Integer.parseInt(folder.getFileName().toString().substring("kv-".length()));
        }

        @Override
        public String toString() {
            return point + " in " + folder;
        }
    }
}
