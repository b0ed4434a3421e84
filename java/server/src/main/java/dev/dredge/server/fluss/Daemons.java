package dev.dredge.server.fluss;

import java.util.concurrent.ThreadFactory;

/** None of Dredge's threads may keep the JVM from exiting. */
public final class Daemons {
    private Daemons() {}

    public static ThreadFactory named(String name) {
        return task -> {
            Thread thread = new Thread(task, name);
            thread.setDaemon(true);
            return thread;
        };
    }

    public static Thread start(String name, Runnable task) {
        Thread thread = named(name).newThread(task);
        thread.start();
        return thread;
    }
}
