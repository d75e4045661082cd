package io.millrace.graph;

import org.jspecify.annotations.Nullable;

/**
 * A node whose value is given to each run, with {@link TaskGraph#with}.
 *
 * @param <T> the type of the value
 */
public final class Input<T extends @Nullable Object> extends Node<T> {
    Input(int index, String name) {
        super(index, name);
    }

    @Override
    T compute(Outcomes outcomes) {
        return outcomes.value(this);
    }
}
