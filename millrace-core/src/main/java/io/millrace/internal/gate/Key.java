package io.millrace.internal.gate;

import java.util.UUID;
import org.jspecify.annotations.Nullable;

/** A user's key with its hash taken once, so that a key that is changed later can still be found and removed. */
public final class Key implements Comparable<Key> {
    // Never change. They are not final because that costs a fence, and the view that holds this has one anyway.
    private Object value;
    private int hash;

    public Key(Object value) {
        this.value = value;
        this.hash = value.hashCode();
    }

    /** Whether an equal key can stand in for it for good, as one that its owner may yet change cannot. */
    public boolean isInterchangeable() {
        return value instanceof String || value instanceof Long || value instanceof Integer || value instanceof UUID;
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof Key that && hash == that.hash && (value == that.value || value.equals(that.value));
    }

    /** Only for the tree of a hash table, which takes zero to mean that it must search further. */
    @Override
    public int compareTo(Key other) {
        return value == other.value ? 0 : KeyOrder.compare(value, other.value);
    }

    @Override
    public String toString() {
        try {
            return String.valueOf(value.toString());
        } catch (RuntimeException broken) {
            return value.getClass().getName();
        }
    }

    @Override
    public int hashCode() {
        return hash;
    }
}
