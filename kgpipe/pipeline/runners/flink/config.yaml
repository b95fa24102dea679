# For the Flink that a job server starts inside itself, which would otherwise listen on every interface.
jobmanager.bind-host: localhost
taskmanager.bind-host: localhost
rest.bind-address: localhost
