package dev.dredge.server.fluss;

import static org.assertj.core.api.Assertions.assertThat;

import dev.dredge.internal.Links;
import dev.dredge.server.DredgePlugin;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.lang.reflect.InvocationTargetException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import javassist.ClassPool;
import javassist.CtClass;
import javassist.CtMember;
import javassist.CtMethod;
import javassist.CtNewMethod;
import javassist.Modifier;
import javassist.bytecode.ConstPool;
import org.junit.jupiter.api.Test;

/**
 * Runs the checks of a server's start on a Fluss with one member changed. The members come from the
 * class files' constant pools, read by another library than Dredge's.
 */
class ChangedMembersTest {
    private static final ClassPool POOL = new ClassPool(true);
    private static final Map<String, byte[]> CODE = new HashMap<>();

    @Test
    void stockFlussPasses() throws Exception {
        assertThat(refusal("", null)).isNull();
    }

    @Test
    void eachMemberThatTheCodeLinksToIsMissedByName() throws Exception {
        Map<String, CtMember> members = linkedMembers();
        assertThat(members).hasSizeGreaterThan(150);
        assertThat(members.keySet()).anyMatch(name -> name.contains("RocksDB.compactFiles"));
        List<String> unnoticed = new ArrayList<>();
        for (CtMember member : members.values()) {
            String owner = member.getDeclaringClass().getName();
            String refusal = refusal(owner, type -> remove(type, member));
            if (refusal == null || !refusal.contains(member.getName())) {
                unnoticed.add(owner + "." + member.getName() + ": " + refusal);
            }
        }
        assertThat(unnoticed).isEmpty();
    }

    @Test
    void eachReflectedMemberIsMissedByNameWhenItsTypeChanges() throws Exception {
        for (Internals each : Internals.values()) {
            String[] words = each.member.toString().split("[ (]");
            String owner = words[1].substring(0, words[1].lastIndexOf('.'));
            String name = words[1].substring(owner.length() + 1);
            assertThat(refusal(owner, type -> changeType(type, name))).as(name).contains(words[1]);
        }
    }

    @Test
    void otherKindsOfChangeAreNoticed() throws Exception {
        String replica = "org.apache.fluss.server.replica.Replica";
        for (int modifiers : List.of(Modifier.PRIVATE, Modifier.PUBLIC | Modifier.STATIC)) {
            Change change =
                    type -> {
                        CtMethod method = type.getDeclaredMethod("getLeaderEpoch");
                        method.getMethodInfo().removeCodeAttribute();
                        method.setModifiers(modifiers | Modifier.NATIVE);
                    };
            assertThat(refusal(replica, change)).contains(replica + ".getLeaderEpoch()");
        }
        assertThat(refusal(replica, type -> changeType(type, "getLeaderEpoch")))
                .contains("int " + replica + ".getLeaderEpoch()");
        assertThat(refusal("org.rocksdb.SstFileReader", type -> type.setName("org.rocksdb.Gone")))
                .contains("SstFileReader");
        Change newMethod =
                type -> type.addMethod(CtNewMethod.make("public abstract void sync();", type));
        assertThat(refusal("org.apache.fluss.fs.FileSystem", newMethod)).contains("sync()");
    }

    private interface Change {
        void apply(CtClass type) throws Exception;
    }

    /** By their full names. Only those that Fluss or RocksJava declares, and no other class has. */
    private static Map<String, CtMember> linkedMembers() throws Exception {
        Map<String, CtMember> members = new TreeMap<>();
        for (Path file : compiledClasses()) {
            ConstPool pool;
            try (InputStream code = Files.newInputStream(file)) {
                pool = new ClassPool().makeClass(code).getClassFile().getConstPool();
            }
            for (int i = 1; i < pool.getSize(); i++) {
                int tag = pool.getTag(i);
                if (tag < ConstPool.CONST_Fieldref || tag > ConstPool.CONST_InterfaceMethodref) {
                    continue;
                }
                String owner = pool.getClassInfo(pool.getMemberClass(i));
                if (isForeign(owner)) {
                    int nameAndType = pool.getMemberNameAndType(i);
                    String name = pool.getUtf8Info(pool.getNameAndTypeName(nameAndType));
                    String type = pool.getUtf8Info(pool.getNameAndTypeDescriptor(nameAndType));
                    CtMember member = find(POOL.get(owner), name, type);
                    if (isForeign(member.getDeclaringClass().getName()) && !isOverride(member)) {
                        members.put(owner + "." + name + type, member);
                    }
                }
            }
        }
        return members;
    }

    private static List<Path> compiledClasses() throws IOException {
        try (Stream<Path> server = Files.walk(Path.of("target/classes"));
                Stream<Path> shared =
                        Files.walk(Path.of("../embedded/target/classes/dev/dredge/internal"))) {
            return Stream.concat(server, shared)
                    .filter(file -> file.toString().endsWith(".class"))
                    .collect(Collectors.toList());
        }
    }

    private static boolean isForeign(String name) {
        return name.startsWith("org.apache.fluss.") || name.startsWith("org.rocksdb.");
    }

    private static CtMember find(CtClass owner, String name, String type) throws Exception {
        if (!type.startsWith("(")) {
            return owner.getField(name, type);
        }
        return name.equals("<init>") ? owner.getConstructor(type) : owner.getMethod(name, type);
    }

    /** Without such a method, the call still links. */
    private static boolean isOverride(CtMember member) throws Exception {
        CtClass owner = member.getDeclaringClass();
        return member instanceof CtMethod
                && Stream.concat(Stream.of(owner.getSuperclass()), Stream.of(owner.getInterfaces()))
                        .flatMap(parent -> Stream.of(parent.getMethods()))
                        .anyMatch(member::equals);
    }

    private static void remove(CtClass type, CtMember member) {
        String name = member.getName();
        String descriptor = member.getSignature();
        type.getClassFile()
                .getFields()
                .removeIf(f -> f.getName().equals(name) && f.getDescriptor().equals(descriptor));
        String methodName = name.equals(type.getSimpleName()) ? "<init>" : name;
        type.getClassFile()
                .getMethods()
                .removeIf(
                        m ->
                                m.getName().equals(methodName)
                                        && m.getDescriptor().equals(descriptor));
    }

    /** Of fields and of methods' results. Constructors are removed. */
    private static void changeType(CtClass type, String name) {
        type.getClassFile().getFields().stream()
                .filter(field -> field.getName().equals(name))
                .forEach(field -> field.setDescriptor("[C"));
        type.getClassFile().getMethods().stream()
                .filter(method -> method.getName().equals(name))
                .forEach(
                        method -> {
                            method.setDescriptor(method.getDescriptor().replaceAll("\\).*", ")[C"));
                            method.removeCodeAttribute();
                            method.setAccessFlags(method.getAccessFlags() | Modifier.NATIVE);
                        });
        type.getClassFile().getMethods().removeIf(m -> name.equals("new") && m.isConstructor());
    }

    /** Why the checks fail after the change, or null. */
    private static String refusal(String changed, Change change) throws Exception {
        ClassLoader loader = new Server(changed, change);
        try {
            Class<?> plugin = loader.loadClass(DredgePlugin.class.getName());
            loader.loadClass(Links.class.getName())
                    .getMethod("checkAll", Class.class)
                    .invoke(null, plugin);
            loader.loadClass(FlussServer.class.getName()).getMethod("checkMembers").invoke(null);
            return null;
        } catch (InvocationTargetException e) {
            return e.getCause().toString();
        }
    }

    /** Loads Dredge, Fluss and RocksJava anew. */
    private static final class Server extends ClassLoader {
        private final String changed;
        private final Change change;

        Server(String changed, Change change) {
            super(ChangedMembersTest.class.getClassLoader());
            this.changed = changed;
            this.change = change;
        }

        @Override
        protected Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
            if (!isForeign(name) && !name.startsWith("dev.dredge.")) {
                return super.loadClass(name, resolve);
            }
            Class<?> loaded = findLoadedClass(name);
            if (loaded != null) {
                return loaded;
            }
            try {
                byte[] code = code(name);
                return defineClass(name, code, 0, code.length);
            } catch (Exception e) {
                throw new ClassNotFoundException(name, e);
            }
        }

        private byte[] code(String name) throws Exception {
            if (!CODE.containsKey(name)) {
                try (InputStream code = getResourceAsStream(name.replace('.', '/') + ".class")) {
                    CODE.put(name, code.readAllBytes());
                }
            }
            if (!name.equals(changed)) {
                return CODE.get(name);
            }
            CtClass type = new ClassPool(true).makeClass(new ByteArrayInputStream(CODE.get(name)));
            change.apply(type);
            return type.toBytecode();
        }
    }
}
