package dev.dredge.internal;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.gson.JsonElement;
import com.google.gson.JsonObject;
import com.google.gson.JsonParser;

/**
 * The native methods. Each takes a request in UTF-8 JSON and a host, which may be null if the
 * request needs none, and returns {@code {"ok": ...}} or {@code {"error": ...}}. {@link
 * NativeLibrary#load} must come first.
 */
public final class Bridge {
    private Bridge() {}

    public static native byte[] embedded(byte[] request, Host host);

    public static native byte[] server(byte[] request, Host host);

    static native byte[] serve(byte[] queue, Host host);

    /** Starts a request. */
    public static JsonObject request(String op) {
        JsonObject request = new JsonObject();
        request.addProperty("op", op);
        return request;
    }

    public static byte[] encode(JsonElement message) {
        return message.toString().getBytes(UTF_8);
    }

    public static JsonElement decode(byte[] message) {
        return JsonParser.parseString(new String(message, UTF_8));
    }

    /** Returns the answer in a reply, or throws its error as a {@link Failure}. */
    public static JsonElement open(byte[] reply) {
        JsonObject message = decode(reply).getAsJsonObject();
        JsonObject error = message.getAsJsonObject("error");
        if (error != null) {
            throw new Failure(
                    error.get("code").getAsString(),
                    error.get("message").getAsString(),
                    error.get("retryable").getAsBoolean());
        }
        return message.get("ok");
    }
}
