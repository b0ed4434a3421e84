package dev.dredge.demo;

import dev.dredge.harness.LocalCluster;

/** Hands the terminal to Flink's SQL client until the user leaves it. */
final class Shell {
    private Shell() {}

    static void attach(LocalCluster cluster) throws Exception {
        Demo.say(
                "%nThe cluster is at %s. Leaving the SQL client stops it. Try:",
                cluster.bootstrapServers());
        Demo.say("  CALL sys.inspect_kv(`database` => '*');");
        Demo.say("  CALL sys.compact_kv(`database` => 'shop', `wait` => true);");
        Demo.say("  SELECT * FROM shop.orders WHERE id = 42;");
        Demo.say("  QUIT;");
        Demo.say("For dist/dredge, in another terminal:");
        Demo.say("  export DREDGE_BOOTSTRAP_SERVER=%s%n", cluster.bootstrapServers());

        String setUp =
                cluster.createCatalogSql()
                        + ";\nUSE CATALOG fluss;\nSET 'execution.runtime-mode' = 'batch';\n";
        Process client = cluster.sqlClient(setUp).inheritIO().start();
        ignoreCtrlC();
        int exitCode = client.waitFor();
        if (exitCode != 0) {
            throw new IllegalStateException(
                    "Flink's SQL client exited with code " + exitCode + ".");
        }
    }

    /**
     * In the SQL client Ctrl-C cancels a statement, and must not stop the cluster. Java's only way
     * to say so is sun.misc.Signal, which the compiler's --release option hides.
     */
    private static void ignoreCtrlC() throws ReflectiveOperationException {
        Class<?> signal = Class.forName("sun.misc.Signal");
        Class<?> handler = Class.forName("sun.misc.SignalHandler");
        signal.getMethod("handle", signal, handler)
                .invoke(
                        null,
                        signal.getConstructor(String.class).newInstance("INT"),
                        handler.getField("SIG_IGN").get(null));
    }
}
