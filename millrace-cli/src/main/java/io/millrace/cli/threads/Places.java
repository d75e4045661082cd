package io.millrace.cli.threads;

import static java.util.Comparator.comparingInt;
import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.toList;

import io.millrace.cli.threads.PoolReport.Place;
import java.util.LinkedHashMap;
import java.util.List;

/** Gathers threads that do the same at one line, so that a stack is shown once. */
final class Places {
    private Places() {}

    /** The most crowded first. */
    static List<Place> of(List<SampledThread> threads) {
        return threads.stream()
                .collect(groupingBy(
                        thread -> List.of(Activity.of(thread).words, thread.place()), LinkedHashMap::new, toList()))
                .values()
                .stream()
                .map(same -> new Place(
                        Activity.of(same.get(0)).words,
                        same.get(0).place(),
                        same.stream().map(SampledThread::name).toList(),
                        same.get(0).frames()))
                .sorted(comparingInt(place -> -place.threads().size()))
                .toList();
    }
}
