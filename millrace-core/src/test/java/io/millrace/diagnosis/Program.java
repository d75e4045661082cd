package io.millrace.diagnosis;

import io.millrace.Finding;
import java.util.List;

/**
 * One program of the corpus, and the one finding that it should get.
 *
 * @param cause null for a healthy program
 * @param shows what the finding's text must hold, apart from its remedy
 * @param advises what its remedy must hold
 * @param avoids what its remedy must not
 */
record Program(
        String name,
        Body body,
        Finding.Kind cause,
        List<Finding.Kind> effects,
        List<String> shows,
        List<String> advises,
        List<String> avoids) {

    /** Builds a pool, sets its load going, and returns. */
    interface Body {
        void start(Service service) throws Exception;
    }

    static Program healthy(String name, Body body) {
        return sick(name, null, body);
    }

    static Program sick(String name, Finding.Kind cause, Body body) {
        return new Program(name, body, cause, List.of(), List.of(), List.of(), List.of());
    }

    Program with(Finding.Kind... kinds) {
        return new Program(name, body, cause, List.of(kinds), shows, advises, avoids);
    }

    Program showing(String... texts) {
        return new Program(name, body, cause, effects, List.of(texts), advises, avoids);
    }

    Program advising(String... texts) {
        return new Program(name, body, cause, effects, shows, List.of(texts), avoids);
    }

    Program avoiding(String... texts) {
        return new Program(name, body, cause, effects, shows, advises, List.of(texts));
    }
}
