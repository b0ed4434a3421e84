package dev.dredge.internal;

import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodHandles.Lookup;
import java.lang.invoke.MethodType;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.Deque;
import java.util.HashSet;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.objectweb.asm.Handle;
import org.objectweb.asm.Opcodes;
import org.objectweb.asm.Type;

/**
 * Links now what the JVM would link at its first use, which may be months away. The members come
 * from the compiled classes, so there is no list to keep. No class is initialised.
 */
public final class Links {
    private static final Set<String> OWN_PACKAGES =
            Set.of("dev.dredge.internal", "dev.dredge.server", "dev.dredge.server.fluss");

    private Links() {}

    /** Fails, naming the member, unless this one class can link all that it uses. */
    public static void check(Class<?> type) {
        check(type.getName(), type.getClassLoader(), new References(compiled(type.getName())));
    }

    /** As {@link #check}, for {@code root} and each class of Dredge that it can lead to. */
    public static void checkAll(Class<?> root) {
        checkAll(root.getName(), root.getClassLoader(), Links::compiled);
    }

    static void checkAll(String root, ClassLoader loader, Function<String, byte[]> code) {
        Set<String> seen = new HashSet<>(Set.of(root));
        Deque<String> unchecked = new ArrayDeque<>(seen);
        while (!unchecked.isEmpty()) {
            String name = unchecked.remove();
            References references = new References(code.apply(name));
            check(name, loader, references);
            references.classes.stream()
                    .filter(other -> isOwn(other) && seen.add(other))
                    .forEach(unchecked::add);
        }
    }

    /** What users are told of any member that is gone or has changed. */
    public static Failure missing(String member) {
        return new Failure(
                "UNSUPPORTED",
                String.format(
                        "Dredge needs %s, which this version of Fluss or RocksJava lacks or has"
                                + " changed. Install a Dredge version that supports it.",
                        member));
    }

    static byte[] compiled(String name) {
        String resource = "/" + name.replace('.', '/') + ".class";
        try (InputStream code = Links.class.getResourceAsStream(resource)) {
            return code.readAllBytes();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private static boolean isOwn(String name) {
        return OWN_PACKAGES.contains(name.substring(0, name.lastIndexOf('.')));
    }

    private static void check(String name, ClassLoader loader, References references) {
        references.classes.stream().filter(other -> !isOwn(other)).forEach(n -> load(n, loader));
        Class<?> type = load(name, loader);
        for (Handle member : references.members) {
            String owner = Type.getObjectType(member.getOwner()).getClassName();
            // A class can inherit from Fluss, and then names itself as the member's owner.
            boolean isForeign = !owner.startsWith("java.") && !owner.startsWith("dev.dredge.");
            boolean isInherited = owner.equals(name) && type.getSuperclass() != Object.class;
            try {
                if ((isForeign || isInherited) && !owner.endsWith("[]")) {
                    link(type, load(owner, loader), member);
                }
            } catch (ReflectiveOperationException | LinkageError e) {
                throw missing(describe(owner, member));
            }
        }
        for (Method method : type.getMethods()) {
            if (Modifier.isAbstract(method.getModifiers())
                    && !Modifier.isAbstract(type.getModifiers())) {
                throw missing(method.getDeclaringClass().getName() + " without " + method);
            }
        }
    }

    private static Class<?> load(String name, ClassLoader loader) {
        try {
            return Class.forName(name, false, loader);
        } catch (ClassNotFoundException e) {
            throw missing("the class " + name);
        }
    }

    private static void link(Class<?> user, Class<?> owner, Handle member)
            throws ReflectiveOperationException {
        Lookup lookup = MethodHandles.privateLookupIn(user, MethodHandles.lookup());
        String name = member.getName();
        boolean isField = !member.getDesc().startsWith("(");
        MethodType type =
                MethodType.fromMethodDescriptorString(
                        (isField ? "()" : "") + member.getDesc(), user.getClassLoader());
        if (member.getTag() == Opcodes.H_GETSTATIC) {
            lookup.findStaticGetter(owner, name, type.returnType());
        } else if (isField) {
            lookup.findGetter(owner, name, type.returnType());
        } else if (owner.isInterface() != member.isInterface()) {
            throw new IncompatibleClassChangeError();
        } else if (name.equals("<init>") && owner == user.getSuperclass()) {
            // It may be protected, which a lookup does not allow.
            owner.getDeclaredConstructor(type.parameterArray());
        } else if (name.equals("<init>")) {
            lookup.findConstructor(owner, type);
        } else if (member.getTag() == Opcodes.H_INVOKESTATIC) {
            lookup.findStatic(owner, name, type);
        } else {
            lookup.findVirtual(owner, name, type);
        }
    }

    private static String describe(String owner, Handle member) {
        Type type = Type.getType(member.getDesc());
        if (type.getSort() != Type.METHOD) {
            return type.getClassName() + " " + owner + "." + member.getName();
        }
        String parameters =
                Arrays.stream(type.getArgumentTypes())
                        .map(Type::getClassName)
                        .collect(Collectors.joining(", ", "(", ")"));
        return member.getName().equals("<init>")
                ? "new " + owner + parameters
                : type.getReturnType().getClassName()
                        + " "
                        + owner
                        + "."
                        + member.getName()
                        + parameters;
    }
}
