package io.millrace.cli.trial;

import io.millrace.cli.scenario.Baseline;
import io.millrace.cli.scenario.PoolSettings;
import io.millrace.cli.scenario.Workload;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * All that the measuring JVM is told.
 *
 * @param stepsPerNano the speed of {@link Computation}, measured once so that every pool gets the same work
 */
record Trial(
        PoolKind pool,
        Workload workload,
        PoolSettings settings,
        @Nullable Baseline baseline,
        double stepsPerNano,
        List<String> classPath) {}
