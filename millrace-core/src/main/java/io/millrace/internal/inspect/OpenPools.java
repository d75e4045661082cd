package io.millrace.internal.inspect;

import io.millrace.PoolBuilder;
import io.millrace.internal.evidence.PoolFacts;
import io.millrace.internal.evidence.Text;
import java.lang.ref.Reference;
import java.lang.ref.ReferenceQueue;
import java.lang.ref.WeakReference;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.BooleanSupplier;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * The JVM's pools that have not been shut down, by their names without the numbers, so that a diagnosis can tell of a
 * leak. It keeps no pool alive. Any thread may call any method.
 */
final class OpenPools {
    /** A number, in decimal or hexadecimal. */
    private static final Pattern NUMBER = Pattern.compile("[0-9a-f]{4,}+|[0-9]++");

    /** With fewer namesakes, a pool pays for no stack when it is built and no search when it is diagnosed. */
    private static final int FEW = 8;

    private static final int MAX_EXAMINED = 256;

    private static final Map<String, Set<Entry>> BY_STEM = new HashMap<>();
    private static final ReferenceQueue<BooleanSupplier> COLLECTED = new ReferenceQueue<>();

    private OpenPools() {}

    /** One pool's entry. */
    static final class Entry extends WeakReference<BooleanSupplier> {
        private final String name;
        private final String stem;
        private final long builtAt = System.nanoTime();
        private volatile @Nullable StackTraceElement builder;

        private Entry(String name, BooleanSupplier isIdle) {
            super(isIdle, COLLECTED);
            this.name = name;
            stem = NUMBER.matcher(name).replaceAll("#");
        }

        void close() {
            synchronized (BY_STEM) {
                Set<Entry> namesakes = BY_STEM.get(stem);
                if (namesakes != null && namesakes.remove(this) && namesakes.isEmpty()) {
                    BY_STEM.remove(stem);
                }
            }
        }

        PoolFacts.Namesakes namesakes() {
            int open;
            List<Entry> examined;
            synchronized (BY_STEM) {
                forgetCollected();
                Set<Entry> all = BY_STEM.getOrDefault(stem, Set.of());
                open = all.size();
                if (open <= FEW || !all.contains(this)) {
                    return PoolFacts.Namesakes.FEW;
                }
                examined = all.stream().limit(MAX_EXAMINED).toList();
            }
            List<Entry> idle = examined.stream().filter(Entry::isIdle).toList();
            if (idle.isEmpty()) {
                return PoolFacts.Namesakes.FEW;
            }
            Entry last = idle.get(idle.size() - 1);
            long sameName =
                    idle.stream().filter(entry -> entry.name.equals(name)).count();
            return new PoolFacts.Namesakes(
                    open,
                    (int) ((long) idle.size() * open / examined.size()),
                    (int) sameName,
                    last.builtAt - idle.get(0).builtAt,
                    last.builder);
        }

        private boolean isIdle() {
            BooleanSupplier isIdle = get();
            return isIdle != null && isIdle.getAsBoolean();
        }
    }

    /** Lists a new pool, which must hold {@code isIdle} for as long as it lives. */
    static Entry add(String name, BooleanSupplier isIdle) {
        Entry entry = new Entry(name, isIdle);
        int open;
        synchronized (BY_STEM) {
            forgetCollected();
            Set<Entry> namesakes = BY_STEM.computeIfAbsent(entry.stem, stem -> new LinkedHashSet<>());
            namesakes.add(entry);
            open = namesakes.size();
        }
        if (open > FEW && open <= MAX_EXAMINED) {
            entry.builder = callerOfBuild();
        }
        return entry;
    }

    private static @Nullable StackTraceElement callerOfBuild() {
        return StackWalker.getInstance()
                .walk(frames -> frames.dropWhile(frame -> !frame.getClassName().equals(PoolBuilder.class.getName()))
                        .skip(1)
                        .findFirst())
                .map(frame -> Text.bare(frame.toStackTraceElement()))
                .orElse(null);
    }

    private static void forgetCollected() {
        for (Reference<?> gone = COLLECTED.poll(); gone != null; gone = COLLECTED.poll()) {
            ((Entry) gone).close();
        }
    }
}
