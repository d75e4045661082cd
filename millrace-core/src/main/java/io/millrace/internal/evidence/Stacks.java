package io.millrace.internal.evidence;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;

/** Takes the stacks for one diagnosis, each at most once. */
public final class Stacks {
    /** The most threads that one finding shows. */
    public static final int MAX_SHOWN = 64;

    private static final int MAX_OWNERS = 8;

    private final ThreadSource source;
    private final Map<Long, ThreadSnapshot> taken = new HashMap<>();

    public Stacks(ThreadSource source) {
        this.source = source;
    }

    /** The longest-running of these threads, and then the owners of the locks that they wait for. */
    public List<ThreadSnapshot> withOwners(List<ThreadFacts> threads) {
        Map<Long, ThreadFacts> chosen = new LinkedHashMap<>();
        threads.stream()
                .sorted(Comparator.comparingLong(ThreadFacts::runningNanos).reversed())
                .limit(MAX_SHOWN - MAX_OWNERS)
                .forEach(thread -> chosen.put(thread.id(), thread));
        List<ThreadFacts> all = new ArrayList<>(chosen.values());
        for (int i = 0; i < all.size() && all.size() < MAX_SHOWN; i++) {
            long ownerId = all.get(i).ownerId();
            ThreadFacts owner = ownerId < 0 || chosen.containsKey(ownerId) ? null : source.thread(ownerId);
            if (owner != null) {
                chosen.put(ownerId, owner);
                all.add(owner);
            }
        }
        return of(all);
    }

    /** At most so many of these threads, evenly spread over the list. */
    public List<ThreadSnapshot> sampleOf(List<ThreadFacts> threads, int most) {
        int count = Math.min(most, threads.size());
        return of(IntStream.range(0, count)
                .mapToObj(i -> threads.get(i * threads.size() / count))
                .toList());
    }

    public List<ThreadSnapshot> of(List<ThreadFacts> threads) {
        List<Long> missing = threads.stream()
                .map(ThreadFacts::id)
                .filter(id -> !taken.containsKey(id))
                .toList();
        Map<Long, List<StackTraceElement>> stacks = missing.isEmpty() ? Map.of() : source.stacks(missing);
        return threads.stream()
                .map(thread -> taken.computeIfAbsent(
                        thread.id(), id -> ThreadSnapshot.of(thread, stacks.getOrDefault(id, List.of()))))
                .toList();
    }
}
