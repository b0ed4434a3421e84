package dev.dredge.flink;

import dev.dredge.CompactionAdmin;
import java.lang.reflect.Field;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.function.Function;
import org.apache.flink.table.catalog.Catalog;
import org.apache.flink.table.catalog.ObjectPath;
import org.apache.flink.table.catalog.exceptions.CatalogException;
import org.apache.flink.table.catalog.exceptions.DatabaseNotExistException;
import org.apache.flink.table.catalog.exceptions.ProcedureNotExistException;
import org.apache.flink.table.procedures.Procedure;
import org.apache.fluss.client.Connection;
import org.apache.fluss.flink.catalog.FlinkCatalog;

/**
 * Fluss's catalog with more procedures. It is a proxy so that one jar fits every Flink version:
 * each has its own set of {@link Catalog} methods, and all of them must reach Fluss.
 */
final class DredgeCatalog implements InvocationHandler {
    private final Catalog fluss;

    private DredgeCatalog(Catalog fluss) {
        this.fluss = fluss;
    }

    static Catalog around(Catalog fluss) {
        return (Catalog)
                Proxy.newProxyInstance(
                        DredgeCatalog.class.getClassLoader(),
                        new Class<?>[] {Catalog.class},
                        new DredgeCatalog(fluss));
    }

    @Override
    public Object invoke(Object proxy, Method method, Object[] arguments) throws Throwable {
        switch (method.getName()) {
            case "getProcedure":
                return getProcedure((ObjectPath) arguments[0]);
            case "listProcedures":
                return listProcedures((String) arguments[0]);
            case "equals":
                return proxy == arguments[0];
            default:
                try {
                    return method.invoke(fluss, arguments);
                } catch (InvocationTargetException thrown) {
                    throw thrown.getCause();
                }
        }
    }

    private Procedure getProcedure(ObjectPath path) throws ProcedureNotExistException {
        Function<CompactionAdmin, Procedure> ours =
                Procedures.BY_NAME.get(path.getFullName().toLowerCase(Locale.ROOT));
        return ours == null
                ? fluss.getProcedure(path)
                : ours.apply(CompactionAdmin.of(connection()));
    }

    private List<String> listProcedures(String database) throws DatabaseNotExistException {
        // Fluss's own proposed compaction has four of our names, and ours are the ones that run.
        Set<String> names = new LinkedHashSet<>(fluss.listProcedures(database));
        names.addAll(Procedures.BY_NAME.keySet());
        return new ArrayList<>(names);
    }

    /** The catalog's own connection, which has the user's login and closes with the catalog. */
    private Connection connection() {
        try {
            Field connection = FlinkCatalog.class.getDeclaredField("connection");
            connection.setAccessible(true);
            return (Connection) connection.get(fluss);
        } catch (ReflectiveOperationException unknown) {
            throw new CatalogException(
                    "Dredge does not know this version of Fluss's Flink connector.", unknown);
        }
    }
}
