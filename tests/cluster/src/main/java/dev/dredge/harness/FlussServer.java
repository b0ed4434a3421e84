package dev.dredge.harness;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.regex.Pattern;

/** A stock CoordinatorServer or TabletServer. Changes take effect at its next start. */
public final class FlussServer extends Server {
    private static final String READY = "Dredge is ready";
    private static final String OFF = "Dredge is off";

    /** After a kill, this comes seconds after the port opens: the old session must expire first. */
    private static final Pattern HAS_JOINED =
            Pattern.compile("Registered tablet server|CoordinatorEventThread - Starting");

    private static final String HAS_JOINED_AS_STANDBY = "started leader election";

    private final String mainClass;
    private final Map<String, String> settings = new TreeMap<>();
    private final List<Path> extraJars = new ArrayList<>();
    private final String archiveFlag;
    private Fluss fluss = Fluss.CHOSEN;
    private Dist dist = Dist.CURRENT;
    private boolean hasAddOn = true;
    private boolean isStandby;
    private String greeting = READY;

    private FlussServer(String name, String mainClass, WorkFolder work) throws IOException {
        super(name, work);
        this.mainClass = mainClass;
        archiveFlag = ClassArchive.flagFor(name);
    }

    static FlussServer coordinator(String name, WorkFolder work) throws IOException {
        return new FlussServer(name, "org.apache.fluss.server.coordinator.CoordinatorServer", work);
    }

    static FlussServer tabletServer(int id, WorkFolder work) throws IOException {
        FlussServer server =
                new FlussServer(
                        "tablet-server-" + id, "org.apache.fluss.server.tablet.TabletServer", work);
        server.set("tablet-server.id", Integer.toString(id));
        server.set("data.dir", server.dataFolder().toString());
        return server;
    }

    /** Sets one key of server.yaml. */
    public void set(String key, String value) {
        settings.put(key, value);
    }

    /** A second coordinator with this one's settings. */
    FlussServer standby(WorkFolder work) throws IOException {
        FlussServer standby = coordinator("standby", work);
        standby.settings.putAll(settings);
        standby.isStandby = true;
        return standby;
    }

    public void setFluss(Fluss version) {
        fluss = version;
    }

    /** As replacing dredge-fluss.jar in lib/. */
    public void setDist(Dist release) {
        dist = release;
    }

    /** As putting a jar in lib/. */
    public void addJar(Path jar) {
        extraJars.add(jar);
    }

    /** Whether dredge-fluss.jar is in lib/ and named in server.yaml. */
    public void setAddOn(boolean installed) {
        hasAddOn = installed;
    }

    /** A start waits for these words in the log, where it would wait for Dredge to be ready. */
    public void expectInsteadOfReady(String words) {
        greeting = words;
    }

    /** A TabletServer's {@code data.dir}. */
    public Path dataFolder() {
        return folder().resolve("data");
    }

    @Override
    List<String> prepare(List<String> flags) throws IOException {
        Map<String, String> all = new TreeMap<>();
        List<Path> jars = new ArrayList<>(extraJars);
        all.put("bind.listeners", "FLUSS://" + address());
        if (hasAddOn) {
            all.put("metrics.reporters", "dredge");
            jars.add(dist.file("dredge-fluss.jar"));
        }
        all.putAll(settings);

        List<String> lines = new ArrayList<>();
        all.forEach((key, value) -> lines.add(key + ": " + value));
        Files.write(folder().resolve("server.yaml"), lines);
        List<String> allFlags = new ArrayList<>(flags);
        if (fluss == Fluss.CHOSEN) {
            allFlags.add(archiveFlag);
        }
        return Jvm.command(
                allFlags,
                Checkout.classPath(fluss.jars(), jars),
                mainClass,
                "--configDir",
                folder().toString());
    }

    /** With the add-on, a server is ready once Dredge has said whether it serves. */
    @Override
    boolean isReady() throws IOException {
        String log = log();
        boolean hasSaid = !hasAddOn || log.contains(greeting) || log.contains(OFF);
        boolean hasJoined =
                HAS_JOINED.matcher(log).find() || isStandby && log.contains(HAS_JOINED_AS_STANDBY);
        return hasSaid && hasJoined && super.isReady();
    }
}
