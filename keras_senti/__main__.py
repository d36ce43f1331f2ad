from keras_senti.cli import main

main()
