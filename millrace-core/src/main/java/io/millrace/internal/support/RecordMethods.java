package io.millrace.internal.support;

import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.runtime.ObjectMethods;
import java.util.List;

/**
 * JDK 17 builds a record's {@code equals}, {@code hashCode} and {@code toString} from shared method handles, each of which
 * caches the last type that it was adapted to. If that is one of ours, it keeps our class loader alive after a server has
 * undeployed it. Later JDKs hold such types weakly.
 */
final class RecordMethods {
    private RecordMethods() {}

    static boolean canPinLoader() {
        return Runtime.version().feature() == 17
                && RecordMethods.class.getClassLoader() != ClassLoader.getSystemClassLoader();
    }

    /** Replaces what is cached, by building the three methods for a type of the JDK's. For a pool that has ended. */
    static void unpinLoader() {
        try {
            MethodHandle getter = MethodHandles.identity(String.class);
            for (String method : List.of("equals", "hashCode", "toString")) {
                Object unused = ObjectMethods.bootstrap(
                        MethodHandles.lookup(), method, MethodHandle.class, String.class, "value", getter);
            }
        } catch (Throwable exhausted) {
            // The loader then stays until some other record's methods are built.
        }
    }
}
