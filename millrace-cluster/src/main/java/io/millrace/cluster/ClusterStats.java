package io.millrace.cluster;

/**
 * A node's gauges and counters at one moment. Counters only grow, and start at zero with the node. The last two figures
 * are the broker's, and are read about once a second.
 *
 * @param submitted the tasks submitted here
 * @param stored those that the broker has confirmed, repeats of an id included
 * @param refused those that were not stored, or are not known to have been
 * @param awaitingStore those that wait for the broker's confirmation now
 * @param awaitingResult the futures that are open now
 * @param held the tasks that this node has taken and not yet ended, running or not
 * @param running the handlers that run now
 * @param completed the tasks whose handler returned here
 * @param retried the attempts that failed here and were to be followed by another
 * @param deadLettered the tasks that this node put in the dead letters
 * @param redelivered the tasks that came here after another delivery of them had not ended
 * @param connectionsLost the times that this node has lost its broker
 * @param backlog the cluster's tasks that have not ended, delayed ones included; a type that is new to this node
 *     counts within about ten seconds
 * @param deadLetters the cluster's dead letters
 */
public record ClusterStats(
        long submitted,
        long stored,
        long refused,
        long awaitingStore,
        long awaitingResult,
        long held,
        long running,
        long completed,
        long retried,
        long deadLettered,
        long redelivered,
        long connectionsLost,
        long backlog,
        long deadLetters) {}
