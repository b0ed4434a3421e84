package dev.dredge.internal;

import java.lang.reflect.Constructor;
import java.util.Set;
import org.objectweb.asm.ClassReader;
import org.objectweb.asm.ClassWriter;
import org.objectweb.asm.commons.ClassRemapper;
import org.objectweb.asm.commons.Remapper;

/**
 * Fits Dredge to one RocksJava. Its forks live in other packages, and cannot be shaded back because
 * JNI symbols carry the package's name. So this loads Dredge's own classes with that name put in.
 */
public final class RocksJava extends ClassLoader {
    private static final String COMPILED_PACKAGE = "org/rocksdb/";
    private static final String DATABASE = "dev.dredge.internal.RocksDatabase";

    /** The classes that name RocksJava's types. No other class may name these. */
    private static final Set<String> FITTED = Set.of(DATABASE, "dev.dredge.internal.RocksRows");

    private static final ClassValue<RocksJava> BY_CLASS =
            new ClassValue<>() {
                @Override
                protected RocksJava computeValue(Class<?> rocksDb) {
                    RocksJava fitted = new RocksJava(rocksDb);
                    Links.checkAll(DATABASE, fitted, fitted::code);
                    return fitted;
                }
            };

    private final Class<?> rocksDb;
    private final String packagePrefix;

    private RocksJava(Class<?> rocksDb) {
        super(RocksJava.class.getClassLoader());
        this.rocksDb = rocksDb;
        packagePrefix = rocksDb.getPackageName() + ".";
    }

    /** Fails, naming the member, unless the RocksJava of this {@code RocksDB} class will do. */
    public static RocksJava of(Class<?> type) {
        Class<?> rocksDb = null;
        for (Class<?> each = type; each != null; each = each.getSuperclass()) {
            rocksDb = each.getSimpleName().equals("RocksDB") ? each : rocksDb;
        }
        if (rocksDb == null) {
            throw new Failure(
                    "INVALID_ARGUMENT",
                    type.getName() + " is not a RocksDB. Pass what RocksDB.open has returned.");
        }
        return BY_CLASS.get(rocksDb);
    }

    /** A null {@code family} stands for the default one. */
    public static Database database(Object db, Object family) {
        return of(db.getClass()).newDatabase(db, family);
    }

    private Database newDatabase(Object db, Object family) {
        try {
            Class<?> handle = loadClass(packagePrefix + "ColumnFamilyHandle");
            if (family != null && !handle.isInstance(family)) {
                throw new Failure(
                        "INVALID_ARGUMENT",
                        String.format(
                                "%s is no %s. Pass handles of this database.",
                                family.getClass().getName(), handle.getName()));
            }
            Constructor<?> constructor = loadClass(DATABASE).getConstructor(rocksDb, handle);
            return (Database) constructor.newInstance(db, family);
        } catch (ReflectiveOperationException e) {
            throw e.getCause() instanceof Failure
                    ? (Failure) e.getCause()
                    : new IllegalStateException(e);
        }
    }

    @Override
    protected synchronized Class<?> loadClass(String name, boolean resolve)
            throws ClassNotFoundException {
        if (name.startsWith(packagePrefix)) {
            return Class.forName(name, false, rocksDb.getClassLoader());
        }
        if (!FITTED.contains(name)) {
            return super.loadClass(name, resolve);
        }
        Class<?> loaded = findLoadedClass(name);
        if (loaded != null) {
            return loaded;
        }
        byte[] code = code(name);
        return defineClass(name, code, 0, code.length, RocksJava.class.getProtectionDomain());
    }

    private byte[] code(String name) {
        Remapper toRealPackage =
                new Remapper() {
                    @Override
                    public String map(String type) {
                        return type.startsWith(COMPILED_PACKAGE)
                                ? packagePrefix.replace('.', '/')
                                        + type.substring(COMPILED_PACKAGE.length())
                                : type;
                    }
                };
        ClassWriter writer = new ClassWriter(0);
        new ClassReader(Links.compiled(name)).accept(new ClassRemapper(writer, toRealPackage), 0);
        return writer.toByteArray();
    }
}
