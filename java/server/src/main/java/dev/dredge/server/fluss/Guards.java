package dev.dredge.server.fluss;

import com.google.gson.JsonObject;
import java.io.File;
import java.lang.reflect.Method;

/** Reads the guards that Fluss has from version 1.0 on. One that is missing is reported as null. */
final class Guards {
    private Guards() {}

    static JsonObject read(Object replicaManager, Object tablet, File folder)
            throws ReflectiveOperationException {
        Object monitor = optional(replicaManager, "getDiskUsageMonitor");
        JsonObject guards = new JsonObject();
        guards.addProperty(
                "is_disk_write_locked", (Boolean) optional(replicaManager, "isDiskWriteLocked"));
        guards.addProperty("disk_write_limit", (Number) optional(monitor, "getWriteLimitRatio"));
        guards.addProperty("write_pressure", (Number) optional(tablet, "currentPressure"));
        guards.addProperty("disk_total_bytes", folder.getTotalSpace());
        guards.addProperty("disk_free_bytes", folder.getUsableSpace());
        return guards;
    }

    private static Object optional(Object owner, String getter)
            throws ReflectiveOperationException {
        if (owner == null) {
            return null;
        }
        Method method;
        try {
            method = owner.getClass().getMethod(getter);
        } catch (NoSuchMethodException olderFluss) {
            return null;
        }
        return method.invoke(owner);
    }
}
