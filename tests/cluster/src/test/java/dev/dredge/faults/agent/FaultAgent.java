package dev.dredge.faults.agent;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.ByteArrayInputStream;
import java.lang.instrument.ClassFileTransformer;
import java.lang.instrument.Instrumentation;
import java.nio.file.Path;
import java.security.ProtectionDomain;
import java.util.Arrays;
import javassist.ClassPool;
import javassist.CtClass;
import javassist.CtMethod;
import javassist.Modifier;

/** A Java agent that puts the {@link Point}s into a server as it loads, so that dist/ has none. */
public final class FaultAgent implements ClassFileTransformer {
    /** Set to {@code package/Class#member}, this property gives a private member another name. */
    public static final String RENAME = "faults.rename";

    /** Fluss's main branch has this setting. The agent gives it to every other Fluss. */
    public static final String PARTITIONED = "kv.rocksdb.block.partitioned-index-filters";

    private static final String OPTIONS =
            "org/apache/fluss/server/kv/rocksdb/RocksDBResourceContainer";

    private final String[] rename = System.getProperty(RENAME, "#").split("#", -1);

    public static void premain(String folder, Instrumentation instrumentation) throws Exception {
        Hooks.start(Path.of(folder));
        instrumentation.addTransformer(new FaultAgent());
    }

    @Override
    public byte[] transform(
            ClassLoader loader, String name, Class<?> old, ProtectionDomain domain, byte[] code) {
        if (rename[0].equals(name)) {
            // A name of the same length leaves the class file valid.
            String other = new StringBuilder(rename[1]).reverse().toString();
            return new String(code, ISO_8859_1).replace(rename[1], other).getBytes(ISO_8859_1);
        }
        try {
            if (OPTIONS.equals(name)) {
                return withPartitionedIndexes(code);
            }
            return Arrays.stream(Point.Owner.values()).anyMatch(o -> o.className.equals(name))
                    ? withPoints(name, code)
                    : null;
        } catch (Exception outOfDate) {
            // The JVM would swallow this, and tests would pass without their faults.
            outOfDate.printStackTrace();
            Runtime.getRuntime().halt(1);
            return null;
        }
    }

    private static byte[] withPartitionedIndexes(byte[] code) throws Exception {
        CtClass type = new ClassPool(true).makeClass(new ByteArrayInputStream(code));
        type.getDeclaredMethod("getColumnOptions")
                .insertAfter(
                        String.format(
                                "if (\"true\".equals(((org.apache.fluss.config.Configuration)"
                                        + " configuration).toMap().get(\"%s\")))"
                                        + " %s.partitioned($_);",
                                PARTITIONED, AnyRocksJava.class.getName()));
        return type.toBytecode();
    }

    private static byte[] withPoints(String name, byte[] code) throws Exception {
        CtClass type = new ClassPool(true).makeClass(new ByteArrayInputStream(code));
        for (Point point : Point.values()) {
            if (point.owner.className.equals(name)) {
                CtMethod method = type.getDeclaredMethod(point.method);
                String self = Modifier.isStatic(method.getModifiers()) ? "null" : "$0";
                String call =
                        String.format(
                                "%s.reach(\"%s\", %s, %s);",
                                Hooks.class.getName(), point, self, point.owner.folder);
                if (point == Point.INSPECTION_BEGINS) {
                    // Under load, a second call waits for the flush that the first has started.
                    call = "if (!$1.equals(\"wait\")) " + call;
                }
                if (point.isAtReturn()) {
                    method.insertAfter(call);
                } else {
                    method.insertBefore(call);
                }
            }
        }
        return type.toBytecode();
    }
}
