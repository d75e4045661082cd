package io.millrace.cli;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class MillraceTest {
    @Test
    void withoutArgumentsItListsTheSubcommands() {
        Cli run = Cli.run();
        assertThat(run.status()).isEqualTo(2);
        assertThat(run.err()).contains("Usage: millrace", "Commands:");
    }

    @Test
    void anUnknownArgumentIsEchoedWithoutItsControlCharacters() {
        Cli run = Cli.run("\u001b[2Jnope");
        assertThat(run.status()).isEqualTo(2);
        assertThat(run.err())
                .contains("\\u001b[2Jnope", "Try 'millrace --help'")
                .doesNotContain("\u001b");
    }
}
