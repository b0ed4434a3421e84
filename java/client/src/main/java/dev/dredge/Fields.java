package dev.dredge;

import java.time.Instant;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import org.apache.fluss.shaded.jackson2.com.fasterxml.jackson.databind.JsonNode;
import org.apache.fluss.shaded.jackson2.com.fasterxml.jackson.databind.node.ObjectNode;

/** One JSON object of a reply. A field that is absent and one that is null read the same. */
final class Fields {
    private final JsonNode json;

    Fields(JsonNode json) {
        this.json = json;
    }

    Optional<String> text(String name) {
        return field(name).map(JsonNode::asText);
    }

    Optional<Long> number(String name) {
        return field(name).map(JsonNode::asLong);
    }

    Optional<Double> fraction(String name) {
        return field(name).map(JsonNode::asDouble);
    }

    Optional<Instant> time(String name) {
        return number(name).map(Instant::ofEpochMilli);
    }

    Optional<Fields> object(String name) {
        return field(name).map(Fields::new);
    }

    Optional<CompactionException> error(String name) {
        return object(name)
                .map(
                        error ->
                                new CompactionException(
                                        error.text("code").orElse("INTERNAL"),
                                        error.text("message").orElse(""),
                                        error.flag("retryable"),
                                        null));
    }

    boolean flag(String name) {
        return json.path(name).asBoolean();
    }

    String requiredText(String name) {
        return text(name).orElseThrow(missing(name));
    }

    long requiredNumber(String name) {
        return number(name).orElseThrow(missing(name));
    }

    Fields requiredObject(String name) {
        return object(name).orElseThrow(missing(name));
    }

    /** A newer server may send a value that this client lacks: that reads as {@code unknown}. */
    <E extends Enum<E>> Optional<E> constant(String name, E unknown) {
        E[] known = unknown.getDeclaringClass().getEnumConstants();
        return text(name)
                .map(
                        value ->
                                Arrays.stream(known)
                                        .filter(constant -> constant.name().equals(value))
                                        .findFirst()
                                        .orElse(unknown));
    }

    <T> List<T> list(String name, Function<Fields, T> read) {
        List<T> items = new ArrayList<>();
        json.path(name).forEach(item -> items.add(read.apply(new Fields(item))));
        return Collections.unmodifiableList(items);
    }

    List<String> texts(String name) {
        return list(name, item -> item.json.asText());
    }

    /** One list that is spread over several pages. */
    static <T> List<T> joined(List<Fields> pages, String name, Function<Fields, T> read) {
        return pages.stream()
                .flatMap(page -> page.list(name, read).stream())
                .collect(Collectors.toUnmodifiableList());
    }

    /** As it came, to be sent back. */
    Optional<Object> raw(String name) {
        return field(name).map(Object.class::cast);
    }

    /** With some lists replaced, and some fields left out. */
    String toJson(Map<String, List<Fields>> lists, String... leftOut) {
        ObjectNode copy = json.deepCopy();
        lists.forEach(
                (name, items) ->
                        copy.putArray(name)
                                .addAll(
                                        items.stream()
                                                .map(item -> item.json)
                                                .collect(Collectors.toList())));
        return copy.remove(List.of(leftOut)).toString();
    }

    private Optional<JsonNode> field(String name) {
        return Optional.ofNullable(json.get(name)).filter(value -> !value.isNull());
    }

    static Supplier<CompactionException> missing(String name) {
        return () -> unreadable("it lacks the field '" + name + "'", null);
    }

    static CompactionException unreadable(String reason, Throwable cause) {
        return new CompactionException(
                "UNKNOWN_FORMAT",
                "This client cannot read the server's reply: "
                        + reason
                        + ". Use the client jar of the Dredge version that the servers run.",
                false,
                cause);
    }

    @Override
    public String toString() {
        return json.toString();
    }
}
