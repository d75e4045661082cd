package io.millrace.internal.inspect;

import java.lang.ref.WeakReference;
import org.jspecify.annotations.Nullable;

/** A weak reference that is equal to others to the same object, whatever that object's own {@code equals} says. */
final class WeakIdentity<T> extends WeakReference<T> {
    private final int hash;

    WeakIdentity(T referent) {
        super(referent);
        hash = System.identityHashCode(referent);
    }

    @Override
    @SuppressWarnings("ReferenceEquality")
    public boolean equals(@Nullable Object other) {
        Object referent = get();
        return other == this || (referent != null && other instanceof WeakIdentity<?> that && referent == that.get());
    }

    @Override
    public int hashCode() {
        return hash;
    }
}
