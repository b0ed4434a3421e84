package dev.dredge.harness;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/** The Flink versions that the one dredge-flink.jar must serve. */
public enum Flink {
    V1_18("flink-1.18"),
    V1_19("flink-1.19"),
    V1_20("flink-1.20"),
    V2_2("flink-2.2");

    /** Jobs run in a mini cluster inside the process, which listens on loopback only. */
    private static final List<String> SETTINGS =
            List.of(
                    "execution.target: local",
                    "parallelism.default: 1",
                    "table.dml-sync: true",
                    "rest.address: " + Loopback.HOST,
                    "rest.bind-address: " + Loopback.HOST,
                    "jobmanager.rpc.address: " + Loopback.HOST,
                    "jobmanager.bind-host: " + Loopback.HOST,
                    "taskmanager.host: " + Loopback.HOST,
                    "taskmanager.bind-host: " + Loopback.HOST,
                    "sql-gateway.endpoint.rest.bind-address: " + Loopback.HOST,
                    "sql-client.execution.result-mode: tableau");

    private final String runtime;

    Flink(String runtime) {
        this.runtime = runtime;
    }

    public boolean hasNamedArguments() {
        return this != V1_18;
    }

    String runtime() {
        return runtime;
    }

    /** The SQL client is published as a library only for 1.20. */
    static ProcessBuilder sqlClient(Path folder, String initialSql) throws IOException {
        Path initialFile = Files.writeString(folder.resolve("init.sql"), initialSql);
        return V1_20.process(
                Dist.CURRENT,
                folder,
                "OFF",
                "org.apache.flink.table.client.SqlClient",
                "embedded",
                "--init",
                initialFile.toString(),
                "--history",
                folder.resolve("history").toString());
    }

    ProcessBuilder process(
            Dist dist, Path folder, String logLevel, String mainClass, String... arguments)
            throws IOException {
        Files.write(folder.resolve(this == V1_18 ? "flink-conf.yaml" : "config.yaml"), SETTINGS);
        String classPath =
                Checkout.classPath(
                        Checkout.runtimeJars(runtime), List.of(dist.file("dredge-flink.jar")));
        List<String> flags =
                List.of("-Djava.io.tmpdir=" + folder, "-Ddredge.log-level=" + logLevel);
        ProcessBuilder process =
                new ProcessBuilder(Jvm.command(flags, classPath, mainClass, arguments));
        process.environment().put("FLINK_CONF_DIR", folder.toString());
        return process;
    }
}
