package io.millrace.cli.scenario;

import java.util.SplittableRandom;
import org.jspecify.annotations.Nullable;

/**
 * Whose a class's tasks are. The numbered tenants are the same ones in every class, and so is a name.
 *
 * @param name that of the one tenant who has them all, or null if the tenants are numbered
 * @param count how many tenants share them evenly; 0 for none
 */
public record Tenants(@Nullable String name, int count) {
    /** The tasks have no tenant. */
    public static final Tenants NONE = new Tenants(null, 0);

    /** Returns the tenant of a task, if it has one. The same {@code draw} gives the same tenant. */
    public @Nullable Object of(long draw) {
        return name != null || count == 0 ? name : (Object) new SplittableRandom(draw).nextInt(count);
    }

    @Override
    public String toString() {
        return name != null ? "the tenant " + name : count + (count == 1 ? " tenant" : " tenants");
    }
}
