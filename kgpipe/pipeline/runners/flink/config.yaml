# For the Flink that a job server starts inside itself, which would otherwise listen on every interface.
jobmanager.bind-host: localhost
taskmanager.bind-host: localhost
rest.bind-address: localhost
# Beam's own flags for retries do not reach a batch job. Each task that meets a dead worker uses one attempt,
# and the delay must outlast --environment_cache_millis, for which Beam keeps a worker, even a dead one.
restart-strategy.type: fixed-delay
restart-strategy.fixed-delay.attempts: 6
restart-strategy.fixed-delay.delay: 10 s
