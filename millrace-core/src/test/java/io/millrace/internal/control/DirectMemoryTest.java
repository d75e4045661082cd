package io.millrace.internal.control;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class DirectMemoryTest {
    @ParameterizedTest
    @CsvSource({"4096, 4096", "010k, 10240", "64M, 67108864", "3g, 3221225472", "1T, 1099511627776", "0x10k, 16384"})
    void theLimitIsReadAsTheJvmReadsIt(String size, long bytes) {
        var options = List.of("-XX:MaxDirectMemorySize=1m", "-Xmx1g", "-XX:MaxDirectMemorySize=" + size);
        assertThat(DirectMemory.limit(options, 7)).isEqualTo(bytes);
    }

    @Test
    void withNoOptionItIsTheHeaps() {
        assertThat(DirectMemory.limit(List.of("-Xmx1g"), 7)).isEqualTo(7);
    }
}
