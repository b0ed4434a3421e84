package dev.dredge.server.fluss;

import dev.dredge.internal.Links;
import java.lang.reflect.AccessibleObject;
import java.lang.reflect.Constructor;
import java.lang.reflect.Executable;
import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.util.Arrays;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * A member of Fluss that only reflection reaches: it is private, names RocksJava's types, or is not
 * in every version.
 */
final class Member {
    private final String owner;
    private final String type;
    private final String name;
    private volatile AccessibleObject found;

    /**
     * @param owner its class, below {@code org.apache.fluss}
     * @param declaration with simple names, as in {@code long size}, {@code void set(int,String)}
     *     or {@code Owner new(File)}. The member's own type may be narrower.
     */
    Member(String owner, String declaration) {
        this.owner = "org.apache.fluss." + owner;
        type = declaration.split(" ")[0];
        name = declaration.split(" ")[1];
    }

    boolean exists() {
        return lookUp().isPresent();
    }

    /** Fails, naming the member, unless this Fluss has it. */
    void check() {
        find();
    }

    /** Of a field, or of what a method returns. */
    Class<?> type() {
        return typeOf(find());
    }

    /** Reads the field, or calls the method or the constructor. */
    Object of(Object instance, Object... arguments) {
        AccessibleObject member = find();
        try {
            if (member instanceof Field) {
                return ((Field) member).get(instance);
            }
            return member instanceof Method
                    ? ((Method) member).invoke(instance, arguments)
                    : ((Constructor<?>) member).newInstance(arguments);
        } catch (ReflectiveOperationException e) {
            Throwable cause = e.getCause() == null ? e : e.getCause();
            throw new IllegalStateException(owner + "." + name + " failed: " + cause, cause);
        }
    }

    void set(Object instance, Object value) {
        try {
            ((Field) find()).set(instance, value);
        } catch (IllegalAccessException e) {
            throw new IllegalStateException(owner + "." + name, e);
        }
    }

    @Override
    public String toString() {
        return type + " " + owner + "." + name;
    }

    private AccessibleObject find() {
        return lookUp().orElseThrow(() -> Links.missing(toString()));
    }

    private Optional<AccessibleObject> lookUp() {
        if (found == null) {
            Optional<AccessibleObject> member = declared().filter(this::matches).findAny();
            member.ifPresent(each -> each.setAccessible(true));
            found = member.orElse(null);
        }
        return Optional.ofNullable(found);
    }

    private Stream<AccessibleObject> declared() {
        try {
            Class<?> in = Class.forName(owner, false, Member.class.getClassLoader());
            if (name.startsWith("new(")) {
                return Stream.of(in.getDeclaredConstructors());
            }
            return Stream.of(name.endsWith(")") ? in.getDeclaredMethods() : in.getDeclaredFields());
        } catch (ClassNotFoundException e) {
            return Stream.empty();
        }
    }

    private boolean matches(AccessibleObject member) {
        return nameOf(member).equals(name) && isOfType(typeOf(member));
    }

    private boolean isOfType(Class<?> actual) {
        Stream<Class<?>> parents =
                Stream.concat(Stream.of(actual.getSuperclass()), Stream.of(actual.getInterfaces()));
        return actual.getSimpleName().equals(type)
                || parents.filter(Objects::nonNull).anyMatch(this::isOfType);
    }

    private static String nameOf(AccessibleObject member) {
        if (member instanceof Field) {
            return ((Field) member).getName();
        }
        return Arrays.stream(((Executable) member).getParameterTypes())
                .map(Class::getSimpleName)
                .collect(
                        Collectors.joining(
                                ",",
                                member instanceof Method
                                        ? ((Method) member).getName() + "("
                                        : "new(",
                                ")"));
    }

    private static Class<?> typeOf(AccessibleObject member) {
        if (member instanceof Field) {
            return ((Field) member).getType();
        }
        return member instanceof Method
                ? ((Method) member).getReturnType()
                : ((Constructor<?>) member).getDeclaringClass();
    }
}
