package io.millrace.monitor;

import io.millrace.Diagnosis;
import io.millrace.Finding;
import io.millrace.ThreadEvidence;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * A {@link Diagnosis} in a form that JMX can carry.
 *
 * @param time in ISO 8601
 * @param report all of it as text
 */
public record DiagnosisData(
        String pool, String time, String state, boolean healthy, List<FindingData> findings, String report) {

    /** A {@link Finding}. */
    public record FindingData(
            String kind,
            String severity,
            String subject,
            String summary,
            String remedy,
            Map<String, String> effects,
            Map<String, Long> evidence,
            List<ThreadData> threads) {

        static FindingData of(Finding finding) {
            Map<String, String> effects = new LinkedHashMap<>();
            finding.effects().forEach((kind, summary) -> effects.put(kind.name(), summary));
            return new FindingData(
                    finding.kind().name(),
                    finding.severity().name(),
                    finding.subject(),
                    finding.summary(),
                    finding.remedy(),
                    effects,
                    finding.evidence(),
                    finding.threads().stream().map(ThreadData::of).toList());
        }
    }

    /** A {@link ThreadEvidence}. */
    public record ThreadData(
            String name,
            long id,
            String state,
            @Nullable String task,
            long runningMillis,
            @Nullable String lock,
            @Nullable String lockOwner,
            List<String> stack) {

        static ThreadData of(ThreadEvidence thread) {
            return new ThreadData(
                    thread.threadName(),
                    thread.threadId(),
                    thread.state().name(),
                    thread.taskName().orElse(null),
                    thread.runningFor().toMillis(),
                    thread.lock().orElse(null),
                    thread.lockOwner().orElse(null),
                    thread.stack().stream().map(Object::toString).toList());
        }
    }

    static DiagnosisData of(Diagnosis diagnosis) {
        return new DiagnosisData(
                diagnosis.poolName(),
                diagnosis.time().toString(),
                diagnosis.state().name(),
                diagnosis.isHealthy(),
                diagnosis.findings().stream().map(FindingData::of).toList(),
                diagnosis.toString());
    }
}
