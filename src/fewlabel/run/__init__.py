"""One job from the first label to the guarantee: `Run`, its steps and its folder."""
