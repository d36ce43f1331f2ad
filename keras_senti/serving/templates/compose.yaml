# On the CPU:  docker compose up cpu
# On a GPU:    docker compose up gpu
# TF Serving has no authentication, so its ports are published on the loopback interface only.
x-serving: &serving
  platform: linux/amd64 # The images are built for x86-64 with AVX only.
  command:
    - --model_config_file=/repository/models.config
    - --model_config_file_poll_wait_seconds=60
    - --rest_api_timeout_in_ms=900000 # The default is 30 s, and BERT on a CPU needs minutes for 4,096 posts.
    - --enable_batching=true
    - --batching_parameters_file=/repository/batching.config
  ports:
    - "127.0.0.1:8500:8500" # gRPC
    - "127.0.0.1:8501:8501" # REST
  volumes:
    - .:/repository:ro

services:
  cpu:
    <<: *serving
    image: tensorflow/serving:2.20.0
  gpu:
    <<: *serving
    image: tensorflow/serving:2.20.0-gpu
    profiles: [gpu]
    deploy:
      resources:
        reservations:
          devices:
            - driver: nvidia
              count: 1
              capabilities: [gpu]
