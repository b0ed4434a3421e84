package dev.dredge.internal;

import com.google.gson.JsonElement;
import com.google.gson.JsonObject;
import com.google.gson.JsonPrimitive;

/** Answers Rust's questions during a native call, always on a thread that Java started. */
public interface Host {
    /**
     * Returns the answer, or null if there is nothing to say. A {@link Failure} reaches Rust with
     * its code, and any other exception as an internal error.
     */
    JsonElement answer(String op, JsonObject request) throws Exception;

    /** Called by Rust. */
    default byte[] answer(byte[] request) {
        JsonObject reply = new JsonObject();
        try {
            JsonObject question = Bridge.decode(request).getAsJsonObject();
            reply.add("ok", answer(question.get("op").getAsString(), question));
        } catch (Exception | LinkageError e) {
            boolean expected = e instanceof Failure;
            JsonObject error = new JsonObject();
            error.addProperty("code", expected ? ((Failure) e).code : "INTERNAL");
            error.addProperty("message", expected ? e.getMessage() : e.toString());
            reply.add("error", error);
        }
        return Bridge.encode(reply);
    }

    /** Called by Rust, whose own threads cannot ask. The thread ends when Rust is done with it. */
    default void lendThread(long queue) {
        byte[] request = Bridge.encode(new JsonPrimitive(queue));
        Thread thread = new Thread(() -> Bridge.open(Bridge.serve(request, this)), "dredge-host");
        thread.setDaemon(true);
        thread.start();
    }
}
