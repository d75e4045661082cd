package io.millrace.parity;

/** An everyday program. It asks its {@link Trial} for the JDK's pools, and tells it what went wrong. */
record Program(String name, Body body) {
    interface Body {
        void run(Trial trial) throws Exception;
    }

    @Override
    public String toString() {
        return name;
    }
}
