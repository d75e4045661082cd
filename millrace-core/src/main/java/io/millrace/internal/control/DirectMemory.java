package io.millrace.internal.control;

import java.lang.management.BufferPoolMXBean;
import java.lang.management.ManagementFactory;
import java.util.List;
import java.util.Locale;

/** The JVM's direct buffers. This class needs the module java.management. */
final class DirectMemory {
    private static final String OPTION = "-XX:MaxDirectMemorySize=";

    static final long LIMIT = limit(
            ManagementFactory.getRuntimeMXBean().getInputArguments(),
            Runtime.getRuntime().maxMemory());

    private static final List<BufferPoolMXBean> POOLS = ManagementFactory.getPlatformMXBeans(BufferPoolMXBean.class);

    private DirectMemory() {}

    static long used() {
        for (BufferPoolMXBean pool : POOLS) {
            if (pool.getName().equals("direct")) {
                return pool.getTotalCapacity();
            }
        }
        return 0;
    }

    /** The last such option counts. Without one, the limit is the heap's. */
    static long limit(List<String> options, long maxHeap) {
        long limit = maxHeap;
        for (String option : options) {
            if (option.startsWith(OPTION)) {
                String size = option.substring(OPTION.length()).toLowerCase(Locale.ROOT);
                int unit = "kmgt".indexOf(size.charAt(size.length() - 1)) + 1;
                String digits = unit == 0 ? size : size.substring(0, size.length() - 1);
                long number = digits.startsWith("0x") ? Long.decode(digits) : Long.parseLong(digits);
                limit = number << (10 * unit);
            }
        }
        return limit;
    }
}
