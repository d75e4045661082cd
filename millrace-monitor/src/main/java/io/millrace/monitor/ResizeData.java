package io.millrace.monitor;

import io.millrace.Resize;

/**
 * A {@link Resize} in a form that JMX can carry.
 *
 * @param time in ISO 8601
 */
public record ResizeData(String time, int before, int after, String reason) {
    static ResizeData of(Resize resize) {
        return new ResizeData(
                resize.time().toString(),
                resize.from(),
                resize.to(),
                resize.reason().name());
    }
}
