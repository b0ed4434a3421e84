package dev.dredge.flink;

import java.util.Set;
import org.apache.flink.configuration.ConfigOption;
import org.apache.flink.table.api.ValidationException;
import org.apache.flink.table.catalog.Catalog;
import org.apache.flink.table.factories.CatalogFactory;
import org.apache.fluss.flink.catalog.FlinkCatalogFactory;

/** Makes Fluss's own catalog, from Fluss's own options, and adds Dredge's procedures to it. */
public final class DredgeCatalogFactory implements CatalogFactory {
    @Override
    public String factoryIdentifier() {
        return "fluss-dredge";
    }

    @Override
    public Set<ConfigOption<?>> requiredOptions() {
        return fluss().requiredOptions();
    }

    @Override
    public Set<ConfigOption<?>> optionalOptions() {
        return fluss().optionalOptions();
    }

    @Override
    public Catalog createCatalog(Context context) {
        return DredgeCatalog.around(fluss().createCatalog(context));
    }

    /** Not a field: Flink makes every factory it finds, and one that throws breaks them all. */
    private static CatalogFactory fluss() {
        try {
            return new FlinkCatalogFactory();
        } catch (NoClassDefFoundError missing) {
            throw new ValidationException(
                    "The fluss-dredge catalog needs Fluss's connector. Put the fluss-flink jar for"
                            + " this Flink version beside dredge-flink.jar in Flink's lib/.",
                    missing);
        }
    }
}
