package io.millrace.internal.queue;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;

/** Finds variable handles in static initialisers. */
public final class Handles {
    /** The elements of an {@code Object[]}. */
    static final VarHandle SLOT = MethodHandles.arrayElementVarHandle(Object[].class);

    private Handles() {}

    /** Finds a field of the class that made the lookup. */
    public static VarHandle field(MethodHandles.Lookup lookup, String name, Class<?> type) {
        try {
            return lookup.findVarHandle(lookup.lookupClass(), name, type);
        } catch (ReflectiveOperationException e) {
            throw new LinkageError(name, e);
        }
    }
}
