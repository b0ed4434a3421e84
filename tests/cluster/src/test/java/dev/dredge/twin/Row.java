package dev.dredge.twin;

import java.util.ArrayList;
import java.util.List;
import org.apache.fluss.row.InternalRow;

/** A copy of a row. Fluss's readers reuse the memory of theirs. */
final class Row {
    private static final int SHOWN_CHARACTERS = 12;

    private final List<Object> values = new ArrayList<>();

    Row(InternalRow row, InternalRow.FieldGetter[] getters) {
        for (InternalRow.FieldGetter getter : getters) {
            Object value = getter.getFieldOrNull(row);
            values.add(value == null || value instanceof Number ? value : value.toString());
        }
    }

    private Row(List<Object> values) {
        this.values.addAll(values);
    }

    /** Tells the rows of a table apart, since the rest of the key follows from it. */
    int item() {
        return (Integer) values.get(1);
    }

    Long id() {
        return (Long) values.get(Kind.FIFTH_COLUMN);
    }

    /** What twins must agree on. Their ids depend on which bucket asked for a range first. */
    Row shared(Kind kind) {
        return kind.hasIds() ? new Row(values.subList(0, Kind.FIFTH_COLUMN)) : this;
    }

    @Override
    public boolean equals(Object other) {
        return other instanceof Row && values.equals(((Row) other).values);
    }

    @Override
    public int hashCode() {
        return values.hashCode();
    }

    @Override
    public String toString() {
        return values.toString().replaceAll("([^, ]{" + SHOWN_CHARACTERS + "})[^, \\]]+", "$1...");
    }
}
