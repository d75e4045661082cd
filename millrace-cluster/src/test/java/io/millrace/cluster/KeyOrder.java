package io.millrace.cluster;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;

/** Numbers each key's tasks as one thread submits them, and notes any that run out of turn. */
final class KeyOrder {
    private final Map<Integer, Integer> submitted = new HashMap<>();
    private final Map<Integer, Integer> finished = new ConcurrentHashMap<>();
    private final Set<Integer> running = ConcurrentHashMap.newKeySet();
    private final List<String> faults = new CopyOnWriteArrayList<>();
    private final List<String> skips = new CopyOnWriteArrayList<>();

    ClusterFuture<String> submit(ClusterSubmitter to, TaskType<String, String> type, int key) {

        return to.withKey(key).submit(type, key + " " + submitted.merge(key, 1, Integer::sum));
    }

    String run(String data) {
        String[] words = data.split(" ", -1);
        int key = Integer.parseInt(words[0]);
        int number = Integer.parseInt(words[1]);
        int last = finished.getOrDefault(key, 0);
        if (!running.add(key) || number != last + 1) {
            (number > last + 1 ? skips : faults).add(key + ": " + number + " after " + last);
        }
        Thread.yield();
        finished.merge(key, number, Math::max);
        running.remove(key);
        return "";
    }

    void assertNoneSkippedAhead() {
        assertThat(skips).isEmpty();
        assertThat(finished).isEqualTo(submitted);
    }

    void assertEachRanOnceInOrder() {
        assertNoneSkippedAhead();
        assertThat(faults).isEmpty();
    }
}
